// Shows a workload's result: in a terminal, in a trace viewer and in a browser.
#pragma once

#include "emulator/workload/history.h"
#include "traces/json_text.h"
#include "traces/viewers/formats.h"

namespace npuemu::workload {

std::string summary_text(const Json& result);

/// The format must be made of tracks and slices.
void write_trace(const Json& result, const Excerpts& excerpts, const TraceFormat& format, std::ostream& out);

void write_report(const Json& result, const Excerpts& excerpts, std::ostream& out);

}  // namespace npuemu::workload
