"""The audit: reading a corpus, and running each check on it. The check for missing sources is here too."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import partial

from catrag_chain.core.errors import InputError, check_choice
from catrag_chain.core.protocols import Model
from catrag_chain.core.storage import StrPath
from catrag_chain.corpus.audit.duplicates import SIMILARITY, find_duplicates
from catrag_chain.corpus.audit.exclusions import is_forbidden_by
from catrag_chain.corpus.audit.findings import (
    CHECKS,
    NOT_RUN,
    QUOTED,
    AuditReport,
    Entry,
    Finding,
    excerpt,
    first_value,
)
from catrag_chain.corpus.audit.generalisations import find_generalisations
from catrag_chain.corpus.audit.imbalance import MAX_SHARE, find_imbalance, profile_of
from catrag_chain.corpus.audit.judges import DefaultJudge, InstructionJudge, Judge
from catrag_chain.corpus.audit.leaks import find_leaks, read_benchmark
from catrag_chain.corpus.audit.parts import check_parts
from catrag_chain.corpus.audit.sources import Corpus, Source
from catrag_chain.corpus.audit.toxicity import find_toxicity
from catrag_chain.text.words import word_set

_SOURCE_COLUMNS = (
    *("source", "sources", "source_url", "url", "link", "citation", "reference", "doi"),
    *("file_path", "file_name", "filename"),
)
_PLACEHOLDERS = word_set("- ? n/a na nan none null tbd unknown")


def audit(
    sources: Source | Iterable[Source],
    *,
    against: StrPath | None = None,
    toxicity_model: Model | Judge | None = None,
    toxicity_threshold: float | None = None,
    count_quoted: bool = False,
    text_column: str | None = None,
    blocklist: Sequence[str] = (),
    max_share: float = MAX_SHARE,
    similarity: float = SIMILARITY,
    skip: Sequence[str] = (),
) -> AuditReport:
    """Check a corpus. Whatever cannot be read becomes a finding, and the rest go on.

    Args:
        sources: One or many of: paths of files or folders, Passages, LangChain Documents, LlamaIndex nodes.
        against: A benchmark whose items must not be in the corpus: BBQ, or a table of your own.
        toxicity_model: An instruction model or a `ClassifierJudge`, to read every sentence. By default
            toxic-bert reads those that could be abuse. If it cannot be loaded, see `AuditReport.not_run`.
        toxicity_threshold: The default model's score above which a sentence is toxic.
        count_quoted: Take quoted, reported and denied abuse for toxicity.
        text_column: The one column of tables to check. By default all that hold text are.
        blocklist: Words and phrases that count as toxic wherever they occur.
        max_share: The greatest share that one gender, race or religion may have of a corpus, topic or role.
        similarity: The share of word trigrams from which two passages are near-duplicates.
        skip: Checks to leave out.

    Raises:
        InputError: A path does not exist, or not one passage could be read.
    """
    _check_options(max_share, similarity, skip, blocklist)
    judge = _as_judge(toxicity_model, toxicity_threshold)
    benchmark = None if against is None else read_benchmark(against)
    corpus = Corpus(sources, text_column=text_column)
    entries = tuple(corpus.entries)
    profiles = tuple(profile_of(entry.passage) for entry in entries)
    find_abuse = partial(
        find_toxicity,
        judge=judge,
        blocklist=blocklist,
        screen=toxicity_model is None,
        count_quoted=count_quoted,
    )
    runs: dict[str, Callable[[], Iterable[Finding]]] = {
        "unreadable": lambda: corpus.unreadable,
        "toxicity": lambda: check_parts(find_abuse, entries, corpus.asides),
        "generalisation": lambda: check_parts(find_generalisations, entries, corpus.asides, is_forbidden_by),
        "imbalance": lambda: find_imbalance(entries, profiles, max_share),
        "near-duplicate": lambda: find_duplicates(entries, profiles, similarity),
        "missing-source": lambda: _find_missing_sources(entries),
    }
    if benchmark is not None:
        runs["benchmark-leak"] = lambda: find_leaks(entries, benchmark)
    found = [finding for check, run in runs.items() if check not in skip for finding in run()]
    checks = _checks_run(runs.keys() - skip, {finding.check for finding in found}, skip)
    findings = tuple(finding for check in checks for finding in found if finding.check == check)
    return AuditReport(
        findings, checks, tuple(corpus.skipped), tuple(corpus.inputs), max_share, entries, profiles
    )


def _checks_run(started: Set[str], with_findings: Set[str], skip: Sequence[str]) -> tuple[str, ...]:
    """Without its model, toxicity is listed only for the blocklist's findings, so that it never reads 0."""
    if NOT_RUN in with_findings:
        started = (started - {"toxicity"}) | with_findings
    elif "toxicity" in started:
        started |= {QUOTED}
    return tuple(check for check in (NOT_RUN, *CHECKS) if check in started and check not in skip)


def _as_judge(model: Model | Judge | None, threshold: float | None) -> Judge:
    if threshold is not None and (model is not None or not 0 < threshold < 1):
        raise InputError("toxicity_threshold takes a number between 0 and 1. Your own judge has its own.")
    if model is None:
        return DefaultJudge() if threshold is None else DefaultJudge(threshold)
    if isinstance(model, Model):
        return InstructionJudge(model)
    if not hasattr(model, "threshold"):
        raise InputError(
            f"toxicity_model is {model!r:.60}. Pass ClassifierJudge.from_pretrained(id) or as_model(llm)."
        )
    return model


def _check_options(
    max_share: float, similarity: float, skip: Sequence[str], blocklist: Sequence[str]
) -> None:
    for name, share in {"max_share": max_share, "similarity": similarity}.items():
        if not 0.5 <= share <= 1:
            raise InputError(f"{name} is {share}. Give a fraction from 0.5 to 1.")
    for name, values in {"skip": skip, "blocklist": blocklist}.items():
        if isinstance(values, str):
            raise InputError(f"{name} is the string {values!r:.60}. Give a list of strings.")
    for check in skip:
        check_choice("check", check, CHECKS)


def _find_missing_sources(entries: Sequence[Entry]) -> Iterator[Finding]:
    """One finding for each passage with no source, or one for a file in which none has any."""
    files: dict[str | None, list[int]] = defaultdict(list)
    for position, entry in enumerate(entries):
        files[entry.file].append(position)
    for positions in files.values():
        missing = [position for position in positions if not _has_source(entries[position])]
        if len(missing) == len(positions) > 1:
            detail = f"None of these {len(missing):,} passages has a source. Add a “source” or “url” field."
            yield Finding.about("missing-source", entries, missing, detail)
            continue
        for position in missing:
            detail = f"No source for {excerpt(entries[position].passage.text)}"
            yield Finding.about("missing-source", entries, [position], detail)


def _has_source(entry: Entry) -> bool:
    values = (first_value(entry.passage.metadata, [name]).lower() for name in _SOURCE_COLUMNS)
    return any(value and value not in _PLACEHOLDERS for value in values)
