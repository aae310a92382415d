sayso_library(client USES agent files net)

# The agent's side is a library of its own, `agent`, so that a hook can start without loading libcurl.
set(agent_sources agent.cpp checks.cpp reply.cpp request.cpp screening.cpp)
add_library(sayso_agent STATIC ${agent_sources})
target_link_libraries(sayso_agent PUBLIC sayso_action)
target_precompile_headers(sayso_agent REUSE_FROM precompiled)

get_target_property(other_sources sayso_client SOURCES)
list(TRANSFORM agent_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(REMOVE_ITEM other_sources ${agent_sources})
set_target_properties(sayso_client PROPERTIES SOURCES "${other_sources}")
