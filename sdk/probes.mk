# A frame that is larger than a page touches each of its pages, so it can't leap a guard page.
STACK_PROBES := -fstack-clash-protection --param=stack-clash-protection-guard-size=12
