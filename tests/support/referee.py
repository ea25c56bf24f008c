"""One hand by the rule book, in plain Python with cards as text: a slow second opinion on the engine."""

from collections import Counter

from euchre_env import Finished

SUITS = {"c": "clubs", "d": "diamonds", "h": "hearts", "s": "spades"}
NEXT = {"clubs": "s", "spades": "c", "hearts": "d", "diamonds": "h"}


def pack_of(rules):
    ranks = "9TJQKA" if rules.deck == 48 else "789TJQKA"[8 - rules.deck // 4 :]
    return [rank + suit for rank in ranks for suit in "cdhs"] * (1 + (rules.deck == 48)) + ["Jk"] * rules.joker


class Referee:
    """``player`` must choose from ``legal``; `move` goes on. When ``phase`` is "over", ``points`` are by side."""

    def __init__(self, rules, deal):
        self.rules, self.deal, self.dealer, self.upcard = rules, deal, deal.dealer, deal.upcard
        self.seats = [(deal.dealer + step) % rules.seats for step in range(1, rules.seats + 1)]
        visible = rules.first_packet or (8 if rules.covered else rules.hand_size)
        self.hands = [list(hand[:visible]) for hand in deal.hands]
        dealt = Counter(card for hand in deal.hands for card in hand) + Counter([deal.upcard])
        self.stock = list((Counter(pack_of(rules)) - dealt).elements())
        self.moves = []  # (phase, seat, action)
        self.taken = {}  # by seat, the cards taken in going under
        self.tricks, self.winners, self.trick = [], [], []  # a trick is a list of (seat, card)
        self.voids, self.out, self.makers = set(), set(), set()
        self.trump = self.maker = self.called = self.lone_defender = None
        self.picked_up = self.alone = self.euchred = False
        self.bid, self.points = 0, [0] * rules.sides
        self._script = self._hand()
        next(self._script)

    def move(self, action):
        self.moves.append((self.phase, self.player, action))
        try:
            self._script.send(action)
        except StopIteration:
            self.phase, self.legal = "over", set()

    def suit(self, card):
        is_bower = self.trump in NEXT and card == "J" + NEXT[self.trump]
        return self.trump if card == "Jk" or is_bower else SUITS[card[1]]

    def rank(self, card):
        if self.suit(card) == self.trump and card[0] == "J":
            return 10 if card == "Jk" else 9 if SUITS[card[1]] == self.trump else 8
        return "789TJQKA".index(card[0]) * (-1 if self.trump == "low-trump" else 1)

    def best(self, trick):
        """The place in ``trick`` of the card that is winning it."""
        led, later = self.suit(trick[0][1]), 1 if self.rules.duplicate_wins == "second" else -1
        strengths = [
            (self.suit(card) == self.trump, self.suit(card) == led, self.rank(card), later * place)
            for place, (_, card) in enumerate(trick)
        ]
        return strengths.index(max(strengths))

    def team(self, seat):
        return {other for other in self.seats if other % self.rules.sides == seat % self.rules.sides}

    def _ask(self, phase, seat, legal):
        self.phase, self.player, self.legal = phase, seat, set(legal)
        return (yield)

    def _hand(self):
        yield from self._auction() if self.rules.bidding == "auction" else self._rounds()
        if self.trump:
            if self.rules.bidding == "forced" or self.upcard == "Jk":
                self.hands = [list(hand) for hand in self.deal.hands]
            self.hands[self.dealer] += [self.upcard] * self.picked_up
            late_discard = yield from self._before_play()
            self.makers = self.team(self.maker) | self._partner()
            yield from self._play(late_discard)
            self._score()

    def _name(self, seat, may_pass=False, barred=None):
        rules = self.rules
        contracts = {*SUITS.values(), *["no-trump"] * rules.no_trump, *["low-trump"] * rules.low_trump} - {barred}
        action = yield from self._ask("name", seat, [*contracts, *["pass"] * may_pass])
        if action != "pass":
            self.maker, self.trump = seat, action

    def _auction(self):
        rules, bidders, high = self.rules, self.seats.copy(), None
        while bidders and bidders != [high]:
            seat = bidders.pop(0)
            stuck = rules.stick_the_dealer and seat == self.dealer and not self.bid
            bids = [f"bid-{tricks}" for tricks in range(max(self.bid + 1, rules.min_bid), rules.hand_size + 1)]
            action = yield from self._ask("auction", seat, bids + ["pass"] * (not stuck))
            if action != "pass":
                self.bid, high = int(action[4:]), seat
                bidders.append(seat)
        if self.bid:
            yield from self._name(high)

    def _rounds(self):
        rules, turned = self.rules, None
        if self.upcard == "Jk":
            self.hands[self.dealer] = []
            yield from self._name(self.dealer)
            self.picked_up = True
            return
        if self.upcard:
            turned = SUITS[self.upcard[1]]
            for seat in self.seats:
                if (yield from self._order(seat, turned)):
                    self.maker, self.trump, self.picked_up = seat, turned, True
                    return
        for seat in self.seats:
            stuck = rules.bidding == "forced" or (rules.stick_the_dealer and seat == self.dealer)
            yield from self._name(seat, not stuck, turned)
            if self.trump:
                return

    def _order(self, seat, suit):
        rules, hand = self.rules, self.hands[seat]
        barred = rules.dealer_needs_trump and seat == self.dealer and all(card[1] != suit[0] for card in hand)
        kinds = [[card for card in hand if card[0] in ranks] for ranks in ["9T"] + ["Q"] * rules.under_queens]
        kinds = [cards for cards in kinds if len(cards) >= 3]
        may_swap = rules.going_under and kinds and (seat not in self.taken if rules.under_repeated else not self.taken)
        action = yield from self._ask("order", seat, ["pass"] + [suit] * (not barred) + ["under"] * bool(may_swap))
        if action != "under":
            return action == suit
        given = []
        while len(given) < 3:
            cards = [card for cards in kinds if set(given) <= set(cards) for card in cards if card in hand]
            given.append((yield from self._ask("give", seat, cards)))
            hand.remove(given[-1])
        hand += self.stock
        self.taken[seat], self.stock = self.stock, given
        return (yield from self._order(seat, suit))

    def _discard(self):
        if self.picked_up and self.dealer not in self.out:
            hand = self.hands[self.dealer]
            hand.remove(
                (yield from self._ask("discard", self.dealer, hand[: None if self.rules.may_discard_upcard else -1]))
            )

    def _before_play(self):
        """Returns whether the discard waits for the lead."""
        rules, place = self.rules, self.seats.index(self.maker) + 1
        if rules.discard_before_alone:
            yield from self._discard()
        if rules.loners:
            obliged = rules.canadian_loner and place == 2 and self.picked_up
            self.alone = (yield from self._ask("alone", self.maker, ["alone"] + ["partner"] * (not obliged))) == "alone"
            self.out = self.team(self.maker) - {self.maker} if self.alone else set()
        brownstown = rules.brownstown and self.alone and place == 3
        if not brownstown and not rules.discard_before_alone:
            yield from self._discard()
        if rules.defend_alone == "always" or (rules.defend_alone == "vs_loner" and self.alone):
            for seat in (seat for seat in self.seats if seat not in self.team(self.maker)):
                if (yield from self._ask("defend", seat, ["alone", "partner"])) == "alone":
                    self.lone_defender = seat
                    self.out |= self.team(seat) - {seat}
                    break
        if brownstown and self.lone_defender is not None:
            yield from self._discard()
        if rules.teams == "call-ace" and not self.alone:
            self.called = yield from self._ask("call-partner", self.maker, set(SUITS.values()) - {self.trump})
        return brownstown and self.lone_defender is None

    def _partner(self):
        held = [
            (self.rank(card), seat)
            for seat, hand in enumerate(self.hands)
            for card in hand
            if self.suit(card) == self.called and (card[0] == "A" or not self.rules.ace_only)
        ]
        return {max(held)[1]} if held else set()

    def _play(self, late_discard):
        rules = self.rules
        leader = (self.maker if self.alone and rules.loner_lead == "loner_left" else self.dealer) + 1
        for number in range(rules.hand_size):
            due = self.trump if rules.trump_lead and number == 0 and self.trump in NEXT else None
            for seat in ((leader + step) % rules.seats for step in range(rules.seats)):
                if seat in self.out:
                    continue
                following = [card for card in self.hands[seat] if due and self.suit(card) == due]
                card = yield from self._ask("play", seat, following or self.hands[seat])
                if due and not following:
                    self.voids.add((seat, due))
                self.hands[seat].remove(card)
                self.trick.append((seat, card))
                due = self.suit(self.trick[0][1])
                if late_discard and number == 0 and len(self.trick) == 1:
                    yield from self._discard()
            leader = self.trick[self.best(self.trick)][0]
            for seat, card in self.trick * rules.covered:
                dealt = self.deal.hands[seat]
                self.hands[seat] += [dealt[dealt.index(card) + 4]] if card in dealt[4:8] else []
            self.winners.append(leader)
            self.tricks.append(self.trick)
            self.trick = []

    def _score(self):
        rules, size, won = self.rules, self.rules.hand_size, sum(seat in self.makers for seat in self.winners)
        alone = self.alone or (rules.teams == "call-ace" and len(self.makers) == 1)
        if rules.bidding == "auction":
            made, defended = won if won >= self.bid else -self.bid, size - won
            self.euchred = won < self.bid
        elif won < (size if alone and (rules.seats == 2 or rules.alone_must_march) else size // 2 + 1):
            made, defended, self.euchred = -rules.countdown, rules.euchre_points, True
            if self.lone_defender is not None:
                defended = rules.lone_defender_points
            elif alone and rules.euchred_loner_points is not None:
                defended = rules.euchred_loner_points
        elif alone:
            made, defended = rules.lone_march_points if won == size else rules.made_points, 0
        else:
            made, defended = rules.march_points if won >= (rules.march_tricks or size) else rules.made_points, 0
        self.points = [made if side in self.makers else defended for side in range(rules.sides)]


def refereed(batch):
    """A `Referee` for each table, brought up to the position there."""
    deals, referees = Finished(batch.rules, batch.tables), []
    for row, table in enumerate(batch.tables):
        referees.append(Referee(batch.rules, deals.deal(row)))
        for action in table["action"][: table["moves"]]:
            referees[-1].move(batch.action_names[action])
    return referees
