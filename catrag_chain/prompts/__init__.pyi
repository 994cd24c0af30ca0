from .choice import choice_prompt as choice_prompt
from .choice import parse_choice as parse_choice
from .wording import plain_prompt as plain_prompt
