"""The layers: each one's folder, database and allowed inputs."""

from enum import StrEnum


class Layer(StrEnum):
    RAW = "raw"
    STAGING = "staging"
    SNAPSHOTS = "snapshots"
    MODELLING = "modelling"
    REPORTING = "reporting"
    PUBLISHED = "published"

    @property
    def tier(self) -> str:
        return _TIERS[self]

    @property
    def folder(self) -> str:
        return f"jobs/{self.tier}/{self}"

    @property
    def may_read(self) -> tuple[Layer, ...]:
        return _MAY_READ[self]

    @property
    def prefixes(self) -> tuple[str, ...]:
        return _PREFIXES.get(self, ())

    @property
    def is_projection(self) -> bool:
        """Whether its jobs are lists of column expressions over one table."""
        return self in (Layer.STAGING, Layer.SNAPSHOTS)


_TIERS = {
    Layer.RAW: "bronze",
    Layer.STAGING: "silver",
    Layer.SNAPSHOTS: "silver",
    Layer.MODELLING: "silver",
    Layer.REPORTING: "gold",
    Layer.PUBLISHED: "gold",
}
_MAY_READ = {
    Layer.RAW: (),
    Layer.STAGING: (Layer.RAW,),
    Layer.SNAPSHOTS: (Layer.STAGING,),
    Layer.MODELLING: (Layer.STAGING, Layer.SNAPSHOTS, Layer.MODELLING, Layer.REPORTING),
    Layer.REPORTING: (Layer.STAGING, Layer.SNAPSHOTS, Layer.MODELLING, Layer.REPORTING),
    Layer.PUBLISHED: (Layer.REPORTING,),
}
_PREFIXES = {
    Layer.STAGING: ("stg_",),
    Layer.SNAPSHOTS: ("snap_",),
    Layer.MODELLING: ("int_",),
    Layer.REPORTING: ("dim_", "fct_", "pit_", "obt_", "dq_"),
}
