<!-- Five jobs share one oven and a crew of three. Finish them all as early as possible. -->
<instance format="XCSP3" type="COP">
  <variables>
    <array id="start" size="[5]"> 0..20 </array>
  </variables>
  <constraints>
    <noOverlap note="jobs 0, 1 and 2 need the oven">
      <origins> start[0..2] </origins>
      <lengths> 3 2 4 </lengths>
    </noOverlap>
    <cumulative note="the crew">
      <origins> start[] </origins>
      <lengths> 3 2 4 3 2 </lengths>
      <heights> 1 2 1 2 3 </heights>
      <condition> (le,3) </condition>
    </cumulative>
    <intension note="job 3 follows job 0"> le(add(start[0],3),start[3]) </intension>
  </constraints>
  <objectives>
    <minimize type="maximum"> add(start[0],3) add(start[1],2) add(start[2],4) add(start[3],3) add(start[4],2) </minimize>
  </objectives>
</instance>
