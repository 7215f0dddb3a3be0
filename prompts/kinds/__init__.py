"""The prompts for the kinds of question on documents other than the direct one."""
