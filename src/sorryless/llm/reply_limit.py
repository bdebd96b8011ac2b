"""How long a model's replies may be. It is learnt from cut-offs and from contexts that overflow."""

from sorryless.settings import Settings

SHORTEST = 256

_USUAL_MOST = 65_536


class ReplyLimit:
    """Shared by all conversations with one model, so that each lesson is paid for once."""

    def __init__(self, settings: Settings) -> None:
        is_chosen = "reply_tokens" in settings.model_fields_set
        self._usual = settings.reply_tokens
        self._most = settings.max_reply_tokens or (self._usual if is_chosen else _USUAL_MOST)
        # A model that is asked to think needs room for that, even for a short answer.
        self._least = self._usual if settings.effort else 0

    def for_reply(self, wanted: int | None) -> int:
        return min(max(min(wanted or self._usual, self._usual), self._least), self._most)

    def grows_past(self, cut_off_at: int) -> bool:
        self._least = max(self._least, 2 * cut_off_at)
        return self._most > cut_off_at

    def shrinks_below(self, too_many: int) -> bool:
        if too_many // 2 < 2 * SHORTEST:
            return False
        self._most = min(self._most, too_many // 2)
        return True
