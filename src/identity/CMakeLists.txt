sayso_library(identity USES files net policy settings webauthn LINKS Threads::Threads)
