#include <fmt/format.h>

#include <boost/algorithm/string/split.hpp>
#include <iostream>
#include <thread>
#include <utility>

#include "base/errors.h"
#include "cli/remote/commands.h"
#include "cli/remote/screen.h"

namespace hms_sync::remote {
namespace {

struct EventsArguments {
  std::string id;
  RestClient::Query filters;
  ListLength length;
  bool follow = false;
};

const Cells kEventHeader = {"TIME", "STATUS", "TYPE", "ON", "TABLE", "ID", "DETAIL"};

/// The reasons that come with the latest status of each side.
std::string latest_details(const Json& event) {
  std::string details = text_of(event.at("history").back(), "detail");
  for (const auto& target : event.at("targets").items()) {
    const std::string detail = text_of(target.value().back(), "detail");
    if (!detail.empty()) details += (details.empty() ? "" : "; ") + target.key() + ": " + detail;
  }
  return details;
}

Cells event_cells(const Json& event) {
  return {text_of(event, "listener_generation_time"),
          text_of(event, "status"),
          text_of(event, "statement_type"),
          text_of(event, "src_cluster_id"),
          table_of(event),
          text_of(event, "event_id"),
          latest_details(event)};
}

void print_event(const Json& event) {
  print_line(fmt::format("{} {} on {} at {}", text_of(event, "statement_type"), table_of(event),
                         text_of(event, "src_cluster_id"),
                         text_of(event, "listener_generation_time")));
  std::vector<std::string> ddl;
  boost::split(ddl, text_of(event, "ddl"), [](char c) { return c == '\n'; });
  print_line("");
  std::ranges::for_each(ddl, print_line);
  print_line("");
  std::vector<Cells> rows;
  const auto add = [&](const std::string& side, const Json& steps) {
    for (const Json& step : steps) {
      rows.push_back(
          {side, text_of(step, "timestamp"), text_of(step, "status"), text_of(step, "detail")});
    }
  };
  add(text_of(event, "src_cluster_id"), event.at("history"));
  for (const auto& target : event.at("targets").items()) add(target.key(), target.value());
  print_table({"WHERE", "TIME", "STATUS", "DETAIL"}, rows, "");
}

/// Prints each new event, and each one again when its status changes on its way.
class Follower {
 public:
  Follower(RestClient& client, const EventsArguments& arguments, Output output)
      : client_(client), filters_(arguments.filters), output_(output) {
    const Json recent = client.list("/v1/events", "events", filters_, arguments.length.limit);
    if (!recent.empty()) horizon_ = recent.back().at("sequence");
    if (output == Output::kText) print_row(kEventHeader, kWidths);
    show(recent);
  }

  [[noreturn]] void run() {
    while (true) {
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
      try {
        show(read_to_horizon());
        show_progress("");
      } catch (const Unavailable& error) {
        show_progress(error.what());
      }
    }
  }

 private:
  /// Events are watched for a change of status until this many newer ones have come.
  static constexpr size_t kWatched = 50;
  inline static const std::vector<size_t> kWidths = {23, 10, 17, 8, 30, 36};

  Json read_to_horizon() {
    Json events = Json::array();
    RestClient::Query query = filters_;
    do {
      const Json page = client_.get("/v1/events", query);
      for (const Json& event : page.at("events")) {
        if (event.at("sequence") < horizon_) return events;
        events.push_back(event);
      }
      query["cursor"] = text_of(page, "next");
    } while (!query["cursor"].empty());
    return events;
  }

  void show(const Json& newest_first) {
    for (auto event = newest_first.rbegin(); event != newest_first.rend(); ++event) {
      const std::string status = event->at("status");
      if (std::exchange(shown_[event->at("sequence")], status) == status) continue;
      if (output_ == Output::kJson) {
        std::cout << event->dump() << '\n' << std::flush;
      } else {
        print_row(event_cells(*event), kWidths);
      }
    }
    while (shown_.size() > kWatched) {
      shown_.erase(shown_.begin());
      horizon_ = shown_.begin()->first;
    }
  }

  RestClient& client_;
  const RestClient::Query filters_;
  const Output output_;
  std::int64_t horizon_ = 0;
  std::map<std::int64_t, std::string> shown_;
};

ExitCode run_events(RestClient& client, const EventsArguments& arguments, Output output) {
  if (arguments.follow) Follower(client, arguments, output).run();
  if (arguments.id.empty()) {
    const Json events =
        client.list("/v1/events", "events", arguments.filters, arguments.length.limit);
    return print_list(output, "events", events, kEventHeader, event_cells);
  }
  const Json event = client.get("/v1/events/" + path_segment(arguments.id));
  if (needs_text(output, event)) print_event(event);
  return ExitCode::kFine;
}

}  // namespace

void add_events_command(Command& program) {
  Command command = program.subcommand("events", "List events, newest first, or show one");
  auto& arguments = bind_action(command, run_events);
  command.option("EVENT_ID", arguments.id, "Show this event's DDL and history");
  command.option("--database", arguments.filters["database"], "Only of this database");
  command.option("--table", arguments.filters["table"], "Only of this table, or database.table");
  command.option("--status", arguments.filters["status"], "Such as Failed, Held or Success");
  command.option("--target", arguments.filters["target"], "Only those routed to this metastore");
  command.option("--since", arguments.filters["since"], "Such as 2026-01-02T06:00:00Z");
  arguments.length.declare(command);
  command.flag("-f,--follow", arguments.follow, "Keep printing; with --json, one event a line");
  command.examples(R"(Examples:
  hms-sync events --table shop.orders --follow
  hms-sync events --status failed --target east)");
}

}  // namespace hms_sync::remote
