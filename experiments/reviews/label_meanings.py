"""The name and the meaning of each outcome label, as a review shows them. docs/ploys.md defines them exactly."""

from typing import NamedTuple


class Label(NamedTuple):
    """An outcome label in words."""

    name: str
    meaning: str


LABELS = {
    "pass_hand": Label("pass hand", "everyone passed"),
    "march": Label("march", "the makers took every trick"),
    "euchre": Label("euchre", "the makers failed"),
    "ohio_loner": Label("Ohio loner", "a loner was euchred"),
    "missouri_loner": Label("Missouri loner", "a loner had no bower"),
    "hoosier_loner": Label("Hoosier loner", "the maker kept a partner, who took no trick"),
    "louisiana_loner": Label("Louisiana loner", "the maker's partner took no trick, and they were euchred"),
    "kentucky_loner": Label("Kentucky loner", "partner took no trick, as the maker wasted one of his winners"),
    "pennsylvania_loner": Label("Pennsylvania loner", "the maker took every trick himself, but had not gone alone"),
    "arkansas_loner": Label("Arkansas loner", "a rash loner, called while level or ahead"),
    "coup": Label("coup", "a donation: ordering up to an opponent on a weak hand, which stops a loner"),
    "bubinski": Label("Bubinski", "a donation, though a loner would not have won the game"),
    "rushville_stroke": Label("Rushville stroke", "a donation that scored"),
    "gnawbone_gaffe": Label("Gnawbone gaffe", "second seat ordered up on at most one trump and no sure trick"),
    "going_green": Label("going green", "in round 2, first seat named the other colour, or second seat the upcard's"),
    "brownstown_maneuver": Label("Brownstown maneuver", "the dealer discarded after his partner's lead"),
    "chris_trick": Label("Chris's trick", "at three tricks to one, the last could not matter"),
    "at_the_bridge": Label("at the bridge", "a side needed one point to win"),
    "farmers_hand": Label("farmer's hand", "someone was dealt only nines and tens"),
    "shoot_the_moon": Label("shooting the moon", "a bid of every trick was made"),
}
