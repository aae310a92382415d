sayso_library(install USES client files hook linux policy world LINKS ${RE2_LIBRARY})
sayso_embed(sayso_install pi_extension ${PROJECT_SOURCE_DIR}/integrations/pi/sayso.ts)
