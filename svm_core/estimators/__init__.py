"""scikit-learn estimators over any kernel."""
