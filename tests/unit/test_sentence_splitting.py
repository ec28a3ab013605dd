"""Heard words become sentences."""

from keyclip_speech.sentence_splitting import join_sentences
from keyclip_speech.transcribed_words import TranscribedSegment, TranscribedWord


def test_a_sentence_runs_across_chunks_and_past_abbreviations():
    def heard(text, start_s):
        words = [
            TranscribedWord(start_s + at / 2, start_s + (at + 1) / 2, f" {word}", "en")
            for at, word in enumerate(text.split())
        ]
        return TranscribedSegment(words=words, voiced_s=[(start_s, words[-1].end_s)])

    transcript = join_sentences([heard("Ask Dr. Lee about", 1), heard("it today.", 3.4), heard("Why?", 6)], 9)
    found = [(sentence.start_s, sentence.end_s, sentence.text) for sentence in transcript.sentences]
    assert found == [(1, 4.4, "Ask Dr. Lee about it today."), (6, 6.5, "Why?")]
