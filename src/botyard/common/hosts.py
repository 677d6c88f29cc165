from collections.abc import Iterable


def host_matches(host: str, patterns: Iterable[str]) -> bool:
    """`example.com` is that host alone, `*.example.com` is it and all below it, and `*` is any."""
    name = host.lower().rstrip(".")
    return any(
        pattern in ("*", name, f"*.{name}") or (pattern.startswith("*.") and name.endswith(pattern[1:]))
        for pattern in patterns
    )
