import inflection


def heading(text: str) -> str:
    return inflection.titleize(text)
