"""Base-level learning with short-term inhibition (Lebiere and Best 2009). It needs no language model."""

from ccrl_zoo.memory.activation import BaseLevel, inhibition
from ccrl_zoo.memory.declarative import DeclarativeMemory

__all__ = ["BaseLevel", "DeclarativeMemory", "inhibition"]
