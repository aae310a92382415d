sayso_library(hook USES agent files inspect linux world)

# A hook runs twice for every tool call, and loading shared libraries would be most of its time. So this program is
# static. It names archives, not targets, to leave out the libraries that only their unused functions need.
add_executable(sayso-hook lean/main.cpp lean/loopback.cpp lean/static_fmt.cpp)
set_source_files_properties(lean/static_fmt.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY COMPILE_OPTIONS -fno-inline)
set_target_properties(sayso-hook PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD OFF)
target_include_directories(sayso-hook PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_options(sayso-hook PRIVATE LINKER:--gc-sections)
# A sanitizer needs the dynamic linker.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_link_options(sayso-hook PRIVATE -static-pie)
endif()
foreach(library IN ITEMS hook linux world agent action json files base)
  target_link_libraries(sayso-hook PRIVATE $<TARGET_FILE:sayso_${library}>)
  add_dependencies(sayso-hook sayso_${library})
endforeach()
target_link_libraries(sayso-hook PRIVATE Boost::json -lcrypto -lsodium -lutf8proc)
