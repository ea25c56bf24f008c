from .base import Agent as Agent
from .duplicate import MatchResult as MatchResult
from .duplicate import match as match
from .specs import BUILT_INS as BUILT_INS
from .specs import compose as compose
from .specs import load as load
