sayso_library(advice USES approval)
