"""Checks each quote against one that the shop has issued. Run: python -m unittest -v check_rentals"""

import csv
import logging
import unittest
from datetime import date
from pathlib import Path

import rentals

logging.basicConfig(level=logging.INFO, format="\n%(levelname)s %(name)s: %(message)s")


class Quotes(unittest.TestCase):
    pass


def case(tool: str, first: str, last: str, member: str, cents: str):
    def test(self: unittest.TestCase) -> None:
        quoted = rentals.quote(tool, date.fromisoformat(first), date.fromisoformat(last), member == "True")
        self.assertEqual(quoted, int(cents), f"{tool} from {first} to {last}, member={member}")

    return test


with Path(__file__).with_name("issued.csv").open(newline="", encoding="utf-8") as file:
    for number, row in enumerate(csv.DictReader(file)):
        setattr(Quotes, f"test_{number:03}_{row['tool']}", case(**row))
