SHELL := bash
# The demo and the tests stay on this machine, in ROS domains of their own.
LOCAL := . .env/setup.bash && if [ "$$ROS_DISTRO" = humble ]; then export ROS_LOCALHOST_ONLY=1; \
	else export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST; unset ROS_STATIC_PEERS; fi &&

.PHONY: env demo test

env:
	@tools/env.sh

demo: env
	@$(LOCAL) ROS_DOMAIN_ID=62 python tools/demo.py demo

# The graph's tests run in real time and mostly wait. mypy and the others take what CPU they leave.
test: env
	@$(LOCAL) ruff check . && ruff format --check . && { \
		(nice -n 19 mypy && nice -n 19 pytest -n auto --maxprocesses 4 --dist loadfile --ignore test/ros) >.env/test.log 2>&1 & \
		ROS_DOMAIN_ID=63 pytest test/ros; graph=$$?; wait $$!; others=$$?; cat .env/test.log; exit $$((graph || others)); }
