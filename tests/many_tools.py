"""A toolset with too many tools to show at once."""

YARD = "toolsets: [misc, kit]\ncatalog: {kit: {python: kit.py}}\n"
USEFUL = {
    "forecast": "Tell the weather in a city.",
    "send_mail": "Send an email to somebody.",
    "refund": "Refund an invoice.",
    "translate": "Translate a text, the second time even better.",
}


def kit(useful=USEFUL, fillers=30, padding=0):
    """The fillers come first, so that they take the places which no match does. Only `refund` writes."""
    tools = {
        f"gadget_{at}": f"Spin gadget number {at}.{' Whirr.' * padding}" for at in range(fillers)
    } | useful
    source = f"""
        from botyard import Toolset

        toolset = Toolset()
        for name, description in {tools!r}.items():
            permission = "write" if name == "refund" else "read"
            toolset.add(lambda: "ran", name=name, description=description, permission=permission)
    """
    return {"kit.py": source}


def shown(bot):
    """The kit's tools in the model's latest request."""
    return [name.removeprefix("kit__") for name in bot.model.requests[-1].tools if name.startswith("kit__")]
