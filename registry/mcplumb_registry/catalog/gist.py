from mcplumb_registry.hit import Hit


def gist(hit: Hit) -> str:
    return f"{hit.name}. {hit.description}"
