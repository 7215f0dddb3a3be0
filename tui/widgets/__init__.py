"""The widgets, dialogs and text helpers that the app's screens share."""
