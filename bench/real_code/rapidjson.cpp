// A request parses 200 orders with RapidJSON, reads two fields of each, and writes them out again.
#include "workload.hpp"

#include <rapidjson/document.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <string>

namespace {

std::string make_orders() {
  std::string text;
  for (unsigned i = 0; i < 200; ++i) {
    text += i == 0 ? "[" : ",";
    text += R"({"id": )" + std::to_string(i * 2654435761U % 100000);
    text += R"(, "price": )" + std::to_string(i * 1.37);
    text += R"(, "name": "article )" + std::to_string(i);
    text += R"(", "tags": ["a", "bc", null, true]})";
  }
  return text + "]";
}

std::size_t request(const std::string& text) {
  BENCH_GUARD;
  rapidjson::Document orders;
  orders.Parse(text.c_str());
  std::size_t sum = 0;
  for (const auto& order : orders.GetArray()) sum += order["id"].GetUint() + order["tags"].Size();
  rapidjson::StringBuffer out;
  rapidjson::Writer<rapidjson::StringBuffer> writer(out);
  orders.Accept(writer);
  return sum + out.GetSize();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string text = make_orders();
  return bench::repeat_request(argc, argv, [&] { return request(text); });
}
