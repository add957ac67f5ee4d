// The variables that load rollcall into a command, and how they reach ranks on other hosts.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace rollcall::launch {

using Variables = std::map<std::string, std::string>;

// What to set so that the preload, and the connector if asked for, are loaded. It builds on what is set now.
Variables loading_variables(bool with_connector);

// Adds variables, so that the launcher passes these and every ROLLCALL_ variable on.
void forward_to_other_hosts(Variables& variables);

}  // namespace rollcall::launch
