"""From a spec to the plan, the pods and their scripts."""
