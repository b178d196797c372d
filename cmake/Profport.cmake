# Builds a project's optimised configurations with a profport pack. Copy this file into the project.
#
#   include(cmake/Profport.cmake)
#   profport_use(app.profpack)      # after project(), and before the targets
#
# Without profport, the pack or clang, it says so and the project builds as before. -DPROFPORT_ENABLE=OFF switches it off.

option(PROFPORT_ENABLE "Optimise with the project's profport pack" ON)

function(profport_use pack)
  get_filename_component(pack "${pack}" ABSOLUTE)
  get_property(has_several_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  string(TOLOWER "${CMAKE_BUILD_TYPE}" build_type)
  # Among several configurations, profport itself passes the unoptimised ones through.
  if(NOT PROFPORT_ENABLE OR (NOT has_several_configurations AND build_type MATCHES "^(debug)?$"))
    return()
  endif()

  find_program(PROFPORT_EXECUTABLE profport)
  if(NOT PROFPORT_EXECUTABLE OR NOT EXISTS "${PROFPORT_EXECUTABLE}")
    message(STATUS "No PGO: profport is not installed")
  elseif(NOT EXISTS "${pack}")
    message(STATUS "No PGO: there is no ${pack}")
  elseif(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(STATUS "No PGO: ${CMAKE_GENERATOR} runs no compiler launcher, and needs `profport shims`")
  else()
    get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
    list(FILTER languages INCLUDE REGEX "^(C|CXX|OBJC|OBJCXX)$")
    foreach(language IN LISTS languages)
      set(compiler "${CMAKE_${language}_COMPILER_ID}")
      if(compiler MATCHES "^(Clang|AppleClang|IntelLLVM)$" AND CMAKE_${language}_COMPILER_VERSION VERSION_GREATER_EQUAL 14)
        # The project's own launcher, such as ccache, stays behind profport.
        set(CMAKE_${language}_COMPILER_LAUNCHER
          "${PROFPORT_EXECUTABLE}" use "${pack}" --receipts "${CMAKE_BINARY_DIR}/profport-receipts" --
          ${CMAKE_${language}_COMPILER_LAUNCHER} PARENT_SCOPE)
      else()
        message(STATUS "No PGO for ${language}: it needs clang 14 or later")
      endif()
    endforeach()
  endif()
endfunction()
