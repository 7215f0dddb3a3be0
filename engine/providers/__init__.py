"""The adapters that call each kind of model, all behind the one `Model` protocol."""
