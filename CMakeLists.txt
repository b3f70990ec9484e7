cmake_minimum_required(VERSION 3.29)
project(lade VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

# A layer may include only what stands above it here; scripts/lint.py checks that.
lade_layer(base USES fmt::fmt utf8proc::utf8proc simdjson::simdjson Arrow::arrow_shared nlohmann_json::nlohmann_json)
lade_layer(model USES lade_base)
lade_layer(io USES lade_model CURL::libcurl Iconv::Iconv ${CMAKE_DL_LIBS})
lade_layer(formats USES lade_io Parquet::parquet_shared expat::expat ZLIB::ZLIB zstd::libzstd_shared ${LIBZIP})
lade_layer(shape USES lade_formats)
lade_layer(config USES lade_shape yaml-cpp::yaml-cpp)
lade_layer(sql USES lade_shape PostgreSQL::PostgreSQL)
lade_layer(sources USES lade_shape)
lade_layer(destinations USES lade_sql)
lade_layer(engine USES lade_config lade_sources lade_destinations)

set_source_files_properties(src/engine/spread/orders.cc PROPERTIES COMPILE_DEFINITIONS LADE_VERSION="${PROJECT_VERSION}")

include(cmake/stores.cmake)

# What the program and the Python package share.
file(GLOB app_sources CONFIGURE_DEPENDS src/app/*.cc)
add_library(lade_app STATIC ${app_sources})
lade_compile_settings(lade_app)
target_link_libraries(lade_app PUBLIC lade_engine)

file(GLOB program_sources CONFIGURE_DEPENDS src/app/cli/*.cc src/app/server/*.cc src/app/tasks/*.cc)
add_executable(lade ${program_sources})
lade_compile_settings(lade)
target_link_libraries(lade PRIVATE lade_app CLI11::CLI11)
set_source_files_properties(src/app/cli/arguments.cc PROPERTIES COMPILE_DEFINITIONS LADE_VERSION="${PROJECT_VERSION}")
include(cmake/server.cmake)
include(cmake/python.cmake)
include(cmake/install.cmake)

add_subdirectory(tests)
