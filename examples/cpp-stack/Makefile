# Needs a C++17 compiler and nlohmann/json (on Debian, nlohmann-json3-dev).
CXXFLAGS ?= -O0 -g -Wall -Wextra
OBJECTS = adapter.o stack_actor.o

adapter: $(OBJECTS)
	$(CXX) $(LDFLAGS) -o $@ $(OBJECTS)

%.o: %.cpp stack_actor.h
	$(CXX) -std=c++17 $(CPPFLAGS) $(CXXFLAGS) -c $<

.PHONY: check clean
check: adapter
	anfcheck run --cmd ./adapter --strict --require stack

clean:
	rm -f adapter $(OBJECTS)
