"""The layers' rules and advice, each with the reason that it exists."""

from enum import Enum

from terrace.errors import ProjectError


class Rule(Enum):
    MAY_READ = "a layer can rely only on what the layers below it have checked"
    NO_CYCLES = "a table is built after its inputs"
    NAMES = "a name tells a reader which layer's promise the table keeps"
    GRAIN = "without one, nothing can notice a join that multiplies rows"
    DESCRIPTION = "analysts must know what one row means"
    OWNER = "someone must answer for a published table"
    CONSUMER = "a change is safe only if its readers are known"
    STAGING_ROWS = "each raw row must have one fate, or the rows cannot be accounted for"
    STAGING_COLUMNS = "a sender's new column must change nothing unannounced"
    STAGING_REPEATS = "a rerun must give the rows that the first run gave"
    SNAPSHOT = "history can be trusted only if it is what staging showed at each time"
    NO_ROOTS = "rows from nowhere have no lineage, and never go stale"
    NO_DETOURS = "an input outside the graph is not checked, and its changes make nothing stale"
    REFERENCES = "a check or a consumer of something that does not exist protects nothing"
    OPT_OUT = "a product must not be built from a person who opted out"
    PERSONAL = "personal data may leave only under a basis that allows it"
    DISCLOSURE = "a small count can identify the people in it"
    CONTRACT = "a consumer relies on a published table's columns"
    CONFORMS = "tables can be combined only if their columns mean the same"
    CODEBOOK = "a block is of no use to others without the meaning of its columns"
    SUFFIXES = "a column's name should tell its type"
    UNUSED = "a table that nothing reads costs time on every run"
    UNSTAGED = "no job but a staging job can read a raw table"
    REPEATABLE = "a result that depends on the clock or on chance differs from a rebuild"
    READS_EARLY = "a job whose plan depends on rows is rebuilt whole, and cannot be checked without data"

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")

    def broken(self, cause: str, remedy: str, place: str) -> BrokenRule:
        return BrokenRule(cause, remedy, place, self)


class BrokenRule(ProjectError):
    def __init__(self, cause: str, remedy: str, place: str, rule: Rule = Rule.REFERENCES) -> None:
        super().__init__(cause, remedy, place)
        self.rule = rule

    def __str__(self) -> str:
        return f"{super().__str__()} [{self.rule.label}: {self.rule.value}]"
