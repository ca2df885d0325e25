"""The count, the metric catalogue and the Audit result."""
