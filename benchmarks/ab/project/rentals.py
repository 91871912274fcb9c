"""Prices for a tool hire shop. Money is in cents."""

import logging
from datetime import date

log = logging.getLogger("rentals")

DAILY = {"drill": 900, "ladder": 650, "mixer": 2400, "sander": 1100, "trailer": 3900}
DAYS_PAID_PER_WEEK = 5
MEMBER_DISCOUNT_PERCENT = 10
FREE_DELIVERY_FROM = 19_500
DELIVERY = 1500


def days_between(first: date, last: date) -> int:
    """Both days count."""
    return (last - first).days + 1


def days_paid(days: int) -> int:
    """No week, whole or begun, costs more than five days."""
    weeks, rest = divmod(days, 7)
    return weeks * DAYS_PAID_PER_WEEK + min(rest, DAYS_PAID_PER_WEEK)


def delivery(amount: int) -> int:
    return 0 if amount >= FREE_DELIVERY_FROM else DELIVERY


def quote(tool: str, first: date, last: date, member: bool) -> int:
    days = days_between(first, last)
    amount = DAILY[tool] * days_paid(days)
    if member:
        amount -= amount * MEMBER_DISCOUNT_PERCENT // 100
    log.info("quoted tool=%s days=%d member=%s amount=%d", tool, days, member, amount)
    return amount + delivery(amount)
