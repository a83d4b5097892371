"""Why a sequence got its score."""
