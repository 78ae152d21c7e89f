"""SCPAN's prior shape encoder, which is trained first, as an autoencoder of complete shapes."""

from torch import Tensor, nn

from cropviewer.learning.nets.attention import mlp


class ShapePrior(nn.Module):
    def __init__(self, points: int, width: int) -> None:
        super().__init__()
        self.features = mlp(3, width, width)
        self.decode = mlp(width, 2 * width, 3 * points)

    def encode(self, shapes: Tensor) -> Tensor:
        """Shapes (batch, rings, sectors, 3) as codes (batch, width)."""
        return self.features(shapes.flatten(1, 2)).amax(dim=1)

    def forward(self, shapes: Tensor) -> Tensor:
        return self.decode(self.encode(shapes)).view_as(shapes)
