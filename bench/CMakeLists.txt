add_executable(judge_calls EXCLUDE_FROM_ALL judge_calls.cpp)
# The allocator is the server's own.
target_link_libraries(judge_calls PRIVATE sayso_policy sayso_files $<$<CONFIG:Release>:${MIMALLOC_LIBRARY}>)

add_executable(bare_commits EXCLUDE_FROM_ALL bare_commits.cpp)
target_link_libraries(bare_commits PRIVATE sayso_store sayso_files benchmark::benchmark_main)

add_executable(bare_relay EXCLUDE_FROM_ALL bare_relay.cpp)
target_link_libraries(bare_relay PRIVATE sayso_world)

if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_dependencies(tests judge_calls bare_commits bare_relay)
endif()
