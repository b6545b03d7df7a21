# Each file findings/kinds/NAME.cpp defines kinds_of_NAME(). This lists them, so that a new kind
# needs no other change.
file(GLOB kind_files CONFIGURE_DEPENDS findings/kinds/*.cpp)
list(TRANSFORM kind_files REPLACE "^.*/(.*)[.]cpp$" "kinds_of_\\1" OUTPUT_VARIABLE makers)
list(JOIN makers "(), " declared)
list(JOIN makers ", " listed)
file(CONFIGURE OUTPUT finding_kinds.cpp CONTENT [[
#include "findings/kind.hpp"

namespace rdma {
FindingKinds ${declared}();
std::vector<FindingKinds (*)()> makers_of_kinds() { return {${listed}}; }
}
]])
target_sources(rdma_findings PRIVATE ${PROJECT_BINARY_DIR}/finding_kinds.cpp)
set_source_files_properties(${PROJECT_BINARY_DIR}/finding_kinds.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
