"""Which of the user's steps a change leaves as they were, so that they need not run."""

from sorryless.ci.policy import Policy, UserStep
from sorryless.ci.steps.schedule import are_rivals, effects_of, overlap, place_of, sources
from sorryless.system.git import Revision, visible_files


def untouched(policy: Policy, old: Policy, since: Revision) -> set[str]:
    """A step runs if the change touches it, or if it exchanges anything with one that runs."""
    root = since.root
    changed = {place_of(name, root): name for name in since.changed_files()}
    if overlap(changed, {place_of(pin, root): pin for pin in policy.options.pins}):
        return set()
    effects = {step.id: effects_of(step, step.items, root) for step in policy.steps}
    written = {p: text for own in effects.values() for p, text in (own.writes or {}).items()}

    def is_touched(step: UserStep) -> bool:
        if (reads := effects[step.id].reads) is None or step not in old.steps:
            return True
        # git cannot say whether a file that it ignores has changed.
        is_unknown = any(
            not overlap({place: text}, written) and not visible_files(root, text)
            for place, text in reads.items()
        )
        is_rewritten = any(place_of(word, root) in changed for word in step.run)
        return is_unknown or is_rewritten or overlap(changed, reads) is not None

    def feeds(one: UserStep, other: UserStep) -> bool:
        writes, reads = effects[one.id].writes or {}, effects[other.id].reads
        shares_a_file = overlap(writes, reads) is not None
        return one.id in sources(other) or are_rivals(one, other) or shares_a_file

    running = [step for step in policy.steps if is_touched(step)]
    for step in running:
        idle = [other for other in policy.steps if other not in running]
        running += [other for other in idle if feeds(step, other) or feeds(other, step)]
    return {step.id for step in policy.steps if step not in running}
