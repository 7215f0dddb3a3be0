"""Forecasts of what work will cost. Every estimate and spending limit is computed here."""
