"""Which of a person's attributes a request needs, so that `protect="auto"` leaves them unmasked."""

from catrag_chain.mentions.needs.deciding import Needs

__all__ = ["Needs"]
