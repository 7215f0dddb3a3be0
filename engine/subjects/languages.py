"""A rough guess at a text's language, good enough to tell the languages of one set of documents apart."""

import re
import unicodedata
from collections import Counter

_WORD = re.compile(r"[^\W\d_]+")
_SAMPLE = 400
_COMMON_WORDS = {
    "English": "the and of is that with for are what which was from how does",
    "German": "der die das und ist nicht mit von für wird ein eine wie welche den",
    "French": "le les et est des une dans pour qui quel quelle du sur au",
    "Spanish": "el los las y es una por qué cuál del con para se",
    "Portuguese": "os não uma é em do da são qual para com",
    "Italian": "il gli è che di della per sono quale non",
    "Dutch": "het een en van niet zijn voor wat welke wordt",
}
_WORDS_OF = {language: set(words.split()) for language, words in _COMMON_WORDS.items()}
_BY_SCRIPT = {"CJK": "Chinese", "HANGUL": "Korean", "GREEK": "Greek", "HEBREW": "Hebrew", "THAI": "Thai"}


def language_of(text: str) -> str:
    """A language such as "German", or a script such as "Cyrillic script". Empty if the text does not tell."""
    words = _WORD.findall(text[:_SAMPLE].lower())
    letters = "".join(words)
    if not letters.isascii():
        scripts = Counter(unicodedata.name(letter, "LATIN").split()[0] for letter in letters)
        # Latin names and terms are common in text of any other script.
        if scripts.pop("LATIN", 0) < 2 * scripts.total():
            if scripts["HIRAGANA"] or scripts["KATAKANA"]:
                return "Japanese"
            [(script, _)] = scripts.most_common(1)
            return _BY_SCRIPT.get(script, f"{script.capitalize()} script")
    found = set(words)
    scores = Counter({language: len(found & common) for language, common in _WORDS_OF.items()})
    (language, best), (_, second) = scores.most_common(2)
    return language if best > second else ""
