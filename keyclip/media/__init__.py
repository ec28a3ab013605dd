"""The one video reader, behind features and keyframes alike."""
