"""The public names that only a flash_attention plan has."""

from explorer.basics.arith import Mask
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.kernels.flash_attention.definition import FlashAttention
from explorer.planning.plan import Plan

MAX_MASK_ELEMENTS = 2**30


class FlashAttentionPlan(Plan[FlashAttention]):
    """A plan that can also give its mask."""

    def mask(self, batch: int = 0) -> Mask:
        """The batch's query rows by its keys; True is masked out."""
        rule = self.definition.rule(batch)
        if (size := rule.rows * rule.keys) > MAX_MASK_ELEMENTS:
            reason = Message("would have {size:,} elements; the limit is {limit:,}", size=size, limit=MAX_MASK_ELEMENTS)
            raise CaseError("mask", reason)
        return rule.dense()


PLAN = FlashAttentionPlan
