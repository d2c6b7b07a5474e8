#include "cli/mirror/report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/secrets.h"
#include "base/text.h"
#include "catalog/compare.h"
#include "ledger/entries.h"

namespace hms_sync {
namespace {

constexpr auto kRedrawEvery = std::chrono::milliseconds(100);

/// How many partitions, functions or tables wait for `--approve-drops`.
size_t held_names(const RouteRows& rows, const TableName& subject) {
  size_t count = 0;
  if (const std::vector<HeldDrop>* drops = rows.held_drops.find(subject)) {
    for (const HeldDrop& drop : *drops) count += drop.names.size();
  }
  return count;
}

nlohmann::json mirror_report_json(const RouteId& route, const RouteRows& rows,
                                  const std::vector<Standing>& named, bool finished) {
  using nlohmann::json;
  json report{{"source_id", route.source},
              {"target_id", route.target},
              {"tables", rows.progress.tables_done},
              {"partitions", rows.progress.partitions_done},
              {"objects_written", rows.progress.objects_written}};
  for (const char* list : {"differences", "held", "skipped", "notes", "states"})
    report[list] = json::array();
  for (const auto& [subject, findings] : rows.findings) {
    for (const Finding& finding : findings | std::views::values) {
      report[finding.kind == FindingKind::kDrift ? "differences" : "notes"].push_back(
          {{"name", subject.text()},
           {"object", finding.object},
           {"field", finding.field},
           {"source", finding.on_source},
           {"target", finding.on_target},
           {"difference", finding.words}});
    }
  }
  for (const auto& [subject, doubt] : rows.doubts) {
    report["held"].push_back({{"name", subject.text()},
                              {"drops", held_names(rows, subject)},
                              {"trouble", as_trouble(doubt.state)},
                              {"state", spelling(doubt.state)},
                              {"reason", mask_secrets_in(doubt.reason)}});
  }
  for (const Standing& each : named) {
    const json item{
        {"name", each.subject.text()}, {"state", spelling(each.state)}, {"reason", each.reason}};
    report["states"].push_back(item);
    if (each.state == TableState::kSkipped) report["skipped"].push_back(item);
  }
  if (!rows.halt_reason.empty()) {
    report["held"].push_back(
        {{"name", "*.*"}, {"trouble", "halted"}, {"reason", rows.halt_reason}});
  }
  report["finished"] = finished;
  report["in_sync"] = finished && report["differences"].empty() && report["held"].empty() &&
                      rows.waiting_tables.empty();
  return report;
}

void print_report_line(std::string_view label, const nlohmann::json& item) {
  const auto text = [&](const char* key) { return item.value(key, ""); };
  std::string detail = with_options_for_keys(text("reason"));
  if (item.value("drops", 0) > 1) detail += fmt::format(" ({} in all)", item.value("drops", 0));
  if (detail.empty()) detail = with_options_for_keys(text("difference"));
  if (detail.empty()) {
    detail = text("object") + (text("field").empty() ? "" : ", " + text("field"));
    if (!text("source").empty()) detail += ": source " + text("source");
    if (!text("target").empty()) detail += ", target " + text("target");
  }
  fmt::print("{:<11} {}\n", label, printable(text("name") + ": " + detail));
}

/// Each under its table's state.
void print_findings(const nlohmann::json& report) {
  for (const nlohmann::json& note : report["notes"]) {
    if (note.value("difference", "").empty()) print_report_line("note", note);
  }
  std::set<std::string> listed;
  for (const nlohmann::json& held : report["held"]) listed.insert(held["name"].get<std::string>());
  for (const nlohmann::json& table : report["states"]) {
    if (table["state"] == spelling(TableState::kDrifted)) continue;
    if (listed.insert(table["name"].get<std::string>()).second)
      print_report_line(table.value("state", ""), table);
  }
  for (const nlohmann::json& difference : report["differences"]) {
    const bool is_said =
        difference["field"] == kInWords && listed.contains(difference["name"].get<std::string>());
    if (!is_said) print_report_line(spelling(TableState::kDrifted), difference);
  }
  for (const nlohmann::json& held : report["held"])
    print_report_line(held.value("state", "halted"), held);
}

void print_remedies(const RouteRows& rows) {
  std::set<TableState> troubles;
  for (const Doubt& doubt : rows.doubts | std::views::values) troubles.insert(doubt.state);
  if (!rows.halt_reason.empty())
    fmt::print(
        "To put back what the source has lost, run mirror the other way with --restore. Then run "
        "it again to resync.\n");
  if (!rows.waiting_tables.empty())
    fmt::print("Run this again once the files have arrived, or add --follow to wait for them.\n");
  if (troubles.contains(TableState::kConflict)) {
    fmt::print("To take over what the target holds as its own, add --on-conflict overwrite.\n");
  }
  if (troubles.contains(TableState::kDropHeld)) {
    fmt::print("To make the held drops, add --approve-drops.\n");
  }
}

}  // namespace

std::string with_options_for_keys(std::string text) {
  for (const auto& [key, option] :
       {std::pair("set iceberg: share", "add --iceberg share"),
        {"set iceberg: rewrite", "add --iceberg rewrite"},
        {"set onUnmapped: keep", "add --on-unmapped keep"},
        {"set files: assume", "add --files assume"},
        {"a [[storage]] entry for that", "--config with a [[storage]] entry for that"},
        {"targetDatabase", "--target-database"},
        {"targetTable", "--target-table"},
        {"targetlocation", "--target-location"}}) {
    boost::replace_all(text, key, option);
  }
  return text;
}

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

void ProgressLine::show(const JobProgress& progress) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < shown_at_ + kRedrawEvery) return;
  shown_at_ = now;
  // The cursor goes back, so that a log line replaces this one.
  fmt::print(stderr, "\x1b[K{} of {}, {}\r", progress.tables_done,
             counted(progress.tables_found, "table"),
             counted(progress.partitions_done, "partition"));
}

void ProgressLine::clear() {
  if (on_terminal_) std::ignore = std::fputs("\x1b[K", stderr);
}

std::string progress_text(const JobProgress& progress, bool wrote) {
  const std::string read = fmt::format("{} and {} compared", counted(progress.tables_done, "table"),
                                       counted(progress.partitions_done, "partition"));
  return wrote ? read + ", " + counted(progress.objects_written, "object") + " written" : read;
}

ExitCode print_restoration(const RestorationReport& report, bool dry_run, Output output) {
  nlohmann::json json;
  const auto show = [&](const char* key, const char* label, const auto& items) {
    json[key] = nlohmann::json::array();
    for (const auto& [name, detail] : items) {
      json[key].push_back({{"name", name.text()}, {"detail", detail}});
      if (output == Output::kText)
        fmt::print("{:<8} {}\n", label, printable(name.text() + ": " + detail));
    }
  };
  show("restored", dry_run ? "lacks" : "restored", report.restored);
  show("notes", "note", report.notes);
  show("held", "held", report.held);
  if (needs_text(output, json)) {
    fmt::print("{} {}.\n", dry_run ? "Would restore" : "Restored",
               counted(std::ssize(report.restored), "item"));
  }
  const bool is_whole = report.held.empty() && (!dry_run || report.restored.empty());
  return is_whole ? ExitCode::kFine : ExitCode::kNotYet;
}

ExitCode print_mirror_report(const RouteId& route, const RouteRows& rows,
                             const std::vector<Standing>& named, const RunEnd& end, Output output) {
  nlohmann::json report = mirror_report_json(route, rows, named, end.finished);
  report["archive"] = end.archive.empty() ? nlohmann::json() : nlohmann::json(end.archive);
  if (end.assumed_files) report["files"] = "assumed";
  const bool in_sync = report["in_sync"];
  if (needs_text(output, report)) {
    print_findings(report);
    fmt::print("{}: {}.\n",
               in_sync        ? "In sync"
               : end.finished ? "Not in sync"
                              : "Interrupted",
               progress_text(rows.progress, end.wrote));
    if (end.assumed_files)
      fmt::print("This speaks for metadata only, because of --files assume.\n");
    if (!end.archive.empty()) {
      fmt::print("What was dropped or overwritten is archived in {}.\n", printable(end.archive));
    }
    if (end.wrote) print_remedies(rows);
  }
  return in_sync ? ExitCode::kFine : ExitCode::kNotYet;
}

}  // namespace hms_sync
