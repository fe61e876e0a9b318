"""How models and results show themselves in Jupyter."""


class Displayed:
    """A base for anything that `render.results` can lay out."""

    def on_display(self) -> object:
        """What a notebook shows for this object."""
        return self

    def _repr_markdown_(self) -> str:
        from exactbound.render.results import to_markdown  # a later layer, so imported on use

        return to_markdown(self.on_display())
