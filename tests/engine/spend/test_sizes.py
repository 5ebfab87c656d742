from gonogo.engine.spend.sizes import grown_size, whole_size
from gonogo.journal.messages import Image, Reply, ToolResult, UserMessage

DEAREST_PICTURE_TOKENS = 5_000


def test_each_picture_adds_its_most_to_what_a_call_reserves():
    def sizes(pictures):
        result = ToolResult("c", "", images=(Image("image/png", "AAAA"),) * pictures)
        messages = [UserMessage("Look."), Reply("m", ()), result]
        return whole_size("", (), messages).at_most, grown_size(100, messages).at_most

    for without, with_three in zip(sizes(0), sizes(3), strict=True):
        assert with_three - without >= 3 * DEAREST_PICTURE_TOKENS
