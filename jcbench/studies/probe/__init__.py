"""What a masked model knows of words, by relation and by how frequent the word is."""

from .accuracy import has_probe as has_probe
from .accuracy import probe_of as probe_of
