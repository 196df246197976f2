"""Finds any of hundreds of texts in a line, in one pass."""

from collections.abc import Iterable

from ahocorasick_rs import AhoCorasick, Implementation


class Search:
    def __init__(self, texts: Iterable[str]) -> None:
        self._automaton = AhoCorasick(
            list(dict.fromkeys(texts)), implementation=Implementation.DFA, store_patterns=True
        )

    def found_in(self, text: str) -> list[str]:
        return self._automaton.find_matches_as_strings(text, overlapping=True)
