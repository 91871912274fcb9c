"""Made-up credentials, built here so that no file holds one."""

import random
import string

from support import fixture


def made_up(length=24, alphabet=string.ascii_letters + string.digits):
    return "7Q" + "".join(random.Random(length).choices(alphabet, k=length - 2))


SECRET = made_up()
RUN = fixture("test/pytest-failures").replace("KeyError: 'street'", f"KeyError: 'street' with token={SECRET}")
