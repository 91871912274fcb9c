"""What can go wrong in the store. Each message says what to do next."""


class StoreError(Exception):
    pass


class Unreachable(StoreError):
    """The database cannot be opened, read or written."""


class Corrupt(Unreachable):
    """The database itself is damaged, not only one original."""

    def __init__(self, place: object, cause: object) -> None:
        super().__init__(f"the store at {place} is damaged ({cause}): `refold purge` starts a new one")


class Full(StoreError):
    pass


class Collision(StoreError):
    """Other bytes have this id. The first keeps it."""


class Missing(StoreError, LookupError):
    """No original can be given for this id."""


class Malformed(Missing):
    pass


class Unknown(Missing):
    pass


class Expired(Missing):
    pass


class Damaged(Missing):
    pass
