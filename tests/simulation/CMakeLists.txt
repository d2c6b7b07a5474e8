file(GLOB world CONFIGURE_DEPENDS world/*.cc)
add_optimised_test_library(simulation_world ${world})
target_link_libraries(simulation_world PUBLIC fake_metastore watched_ports hms_store hms_queue hms_capture
                      hms_route hms_replay memory_evidence)

add_test_program(simulation unit simulation_world)
# The linker keeps the first copy of each template, so an unoptimised `main` would slow all code.
target_sources(simulation_test PRIVATE ../support/main.cc)
target_compile_options(simulation_test PRIVATE -O2)
set_target_properties(simulation_test PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
